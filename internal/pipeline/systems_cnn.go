package pipeline

var cnnSystems = []system{}
