package pipeline

var deepHashSystems = []system{}
