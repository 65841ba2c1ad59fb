//go:build !purego

#include "textflag.h"

// func energiesAVX2(sums *[2][lanes]float32, b batch, weights []float32)
TEXT ·energiesAVX2(SB), NOSPLIT, $0-56
	MOVQ   sums+0(FP), DI
	MOVQ   b_base+8(FP), SI
	MOVQ   weights_base+32(FP), DX
	MOVQ   weights_len+40(FP), CX
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1

loop:
	VMOVUPS      (SI), Y2
	VBROADCASTSS (DX), Y3
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y3, Y3
	VADDPS       Y2, Y0, Y0
	VADDPS       Y3, Y1, Y1
	ADDQ         $32, SI
	ADDQ         $4, DX
	DECQ         CX
	JNZ          loop
	VMOVUPS      Y0, (DI)
	VMOVUPS      Y1, 32(DI)
	VZEROUPPER
	RET
