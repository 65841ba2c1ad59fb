//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func permuteAVX2(dst, src Batch, moves []move)
TEXT ·permuteAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ moves_base+48(FP), DX
	MOVQ moves_len+56(FP), CX

loop:
	MOVL         move_from(DX), AX
	SHLQ         $5, AX
	VBROADCASTSS move_factor(DX), Y0
	VMULPS       (SI)(AX*1), Y0, Y0
	VMOVUPS      Y0, (DI)
	ADDQ         $move__size, DX
	ADDQ         $32, DI
	DECQ         CX
	JNZ          loop
	VZEROUPPER
	RET

// func hadamardAVX2(b Batch)
// It takes two levels in each pass while it can. BX is the lower level's stride in bytes.
TEXT ·hadamardAVX2(SB), NOSPLIT, $0-24
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), CX
	SHLQ $5, CX
	LEAQ (SI)(CX*1), R8
	MOVQ $32, BX

pass:
	LEAQ (BX)(BX*2), DX
	MOVQ SI, DI
	CMPQ DX, CX
	JGE  last

group:
	LEAQ (DI)(BX*1), R9

four:
	VMOVUPS (DI), Y0
	VMOVUPS (DI)(BX*1), Y1
	VMOVUPS (DI)(BX*2), Y2
	VMOVUPS (DI)(DX*1), Y3
	VADDPS  Y1, Y0, Y4
	VSUBPS  Y1, Y0, Y5
	VADDPS  Y3, Y2, Y6
	VSUBPS  Y3, Y2, Y7
	VADDPS  Y6, Y4, Y0
	VADDPS  Y7, Y5, Y1
	VSUBPS  Y6, Y4, Y2
	VSUBPS  Y7, Y5, Y3
	VMOVUPS Y0, (DI)
	VMOVUPS Y1, (DI)(BX*1)
	VMOVUPS Y2, (DI)(BX*2)
	VMOVUPS Y3, (DI)(DX*1)
	ADDQ    $32, DI
	CMPQ    DI, R9
	JCS     four
	ADDQ    DX, DI
	CMPQ    DI, R8
	JCS     group
	SHLQ    $2, BX
	JMP     pass

last:
	CMPQ BX, CX
	JGE  done
	LEAQ (DI)(BX*1), R9

two:
	VMOVUPS (DI), Y0
	VMOVUPS (DI)(BX*1), Y1
	VADDPS  Y1, Y0, Y2
	VSUBPS  Y1, Y0, Y3
	VMOVUPS Y2, (DI)
	VMOVUPS Y3, (DI)(BX*1)
	ADDQ    $32, DI
	CMPQ    DI, R9
	JCS     two

done:
	VZEROUPPER
	RET
