package gabor

import "keyprint/models"

var tails = map[string]models.Tail{}
