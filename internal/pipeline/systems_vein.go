package pipeline

var veinSystems = []system{}
