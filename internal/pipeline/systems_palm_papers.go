package pipeline

var palmPaperSystems = []system{}
