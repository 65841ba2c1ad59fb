package pipeline

import (
	"keyprint/models/vein"
	"keyprint/protect/softbch"
)

var veinSystems = []system{{Vein, DefaultScheme, fixed(vein.Model{}), softbch.Scheme{}}}
