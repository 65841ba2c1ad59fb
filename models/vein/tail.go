package vein

import "keyprint/models"

var tail = models.Tail{Score: 0.3, Scale: 0.02}
