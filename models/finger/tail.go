package finger

import "keyprint/models"

var boundTail = models.Tail{Score: 0.26, Scale: 0.014}
var gatedTail = models.Tail{Score: 5, Scale: 0.25}
