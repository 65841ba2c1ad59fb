package pipeline

import (
	"keyprint/models/iris"
	"keyprint/protect/softbch"
)

var irisSystems = []system{{Iris, DefaultScheme, fixed(iris.New()), softbch.Scheme{}}}
