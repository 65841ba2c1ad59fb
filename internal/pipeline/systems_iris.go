package pipeline

var irisSystems = []system{}
