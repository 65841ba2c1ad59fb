//go:build !purego

#include "textflag.h"

// func dotAVX2(a, b []float32) float32
TEXT ·dotAVX2(SB), NOSPLIT, $0-52
	MOVQ   a_base+0(FP), SI
	MOVQ   a_len+8(FP), CX
	MOVQ   b_base+24(FP), DI
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3

by32:
	CMPQ        CX, $32
	JLT         by8
	VMOVUPS     (SI), Y4
	VMOVUPS     32(SI), Y5
	VMOVUPS     64(SI), Y6
	VMOVUPS     96(SI), Y7
	VFMADD231PS (DI), Y4, Y0
	VFMADD231PS 32(DI), Y5, Y1
	VFMADD231PS 64(DI), Y6, Y2
	VFMADD231PS 96(DI), Y7, Y3
	ADDQ        $128, SI
	ADDQ        $128, DI
	SUBQ        $32, CX
	JMP         by32

by8:
	CMPQ        CX, $8
	JLT         fold
	VMOVUPS     (SI), Y4
	VFMADD231PS (DI), Y4, Y0
	ADDQ        $32, SI
	ADDQ        $32, DI
	SUBQ        $8, CX
	JMP         by8

fold:
	VADDPS       Y1, Y0, Y0
	VADDPS       Y3, Y2, Y2
	VADDPS       Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	VHADDPS      X0, X0, X0
	VHADDPS      X0, X0, X0

by1:
	TESTQ       CX, CX
	JEQ         done
	VMOVSS      (SI), X4
	VFMADD231SS (DI), X4, X0
	ADDQ        $4, SI
	ADDQ        $4, DI
	DECQ        CX
	JMP         by1

done:
	VZEROUPPER
	MOVSS X0, ret+48(FP)
	RET

// func addScaledAVX2(dst []float32, scale float32, x []float32)
TEXT ·addScaledAVX2(SB), NOSPLIT, $0-56
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	VBROADCASTSS scale+24(FP), Y0
	MOVQ         x_base+32(FP), SI

by16:
	CMPQ        CX, $16
	JLT         by1
	VMOVUPS     (DI), Y1
	VMOVUPS     32(DI), Y2
	VFMADD231PS (SI), Y0, Y1
	VFMADD231PS 32(SI), Y0, Y2
	VMOVUPS     Y1, (DI)
	VMOVUPS     Y2, 32(DI)
	ADDQ        $64, SI
	ADDQ        $64, DI
	SUBQ        $16, CX
	JMP         by16

by1:
	TESTQ       CX, CX
	JEQ         done
	VMOVSS      (DI), X1
	VFMADD231SS (SI), X0, X1
	VMOVSS      X1, (DI)
	ADDQ        $4, SI
	ADDQ        $4, DI
	DECQ        CX
	JMP         by1

done:
	VZEROUPPER
	RET

// The tile kernels keep the sum for row i and column j in register 3i+j.
// SI and R8 point into rows 0 and 2 of a, BX into row 0 of b, and DX is the
// length of a row in bytes. DI is the next row of dst, and AX its stride.

#define SETUP \
	SHLQ   $2, AX;         \
	SHLQ   $2, DX;         \
	LEAQ   (SI)(DX*2), R8; \
	VXORPS Y0, Y0, Y0;     \
	VXORPS Y1, Y1, Y1;     \
	VXORPS Y2, Y2, Y2;     \
	VXORPS Y3, Y3, Y3;     \
	VXORPS Y4, Y4, Y4;     \
	VXORPS Y5, Y5, Y5;     \
	VXORPS Y6, Y6, Y6;     \
	VXORPS Y7, Y7, Y7;     \
	VXORPS Y8, Y8, Y8;     \
	VXORPS Y9, Y9, Y9;     \
	VXORPS Y10, Y10, Y10;  \
	VXORPS Y11, Y11, Y11

#define ROW(addr, x, b0, b1, b2, s0, s1, s2) \
	VMOVUPS     addr, x;   \
	VFMADD231PS x, b0, s0; \
	VFMADD231PS x, b1, s1; \
	VFMADD231PS x, b2, s2

#define HALVE(z, y) \
	VEXTRACTF32X8 $1, z, Y12; \
	VADDPS        Y12, y, y

#define STORE(y0, y1, y2, x0) \
	VHADDPS      y1, y0, y0;    \
	VHADDPS      y2, y2, y2;    \
	VHADDPS      y2, y0, y0;    \
	VEXTRACTF128 $1, y0, X12;   \
	VADDPS       X12, x0, x0;   \
	VMOVQ        x0, (DI);      \
	VEXTRACTPS   $2, x0, 8(DI); \
	ADDQ         AX, DI

#define FINISH \
	STORE(Y0, Y1, Y2, X0);   \
	STORE(Y3, Y4, Y5, X3);   \
	STORE(Y6, Y7, Y8, X6);   \
	STORE(Y9, Y10, Y11, X9); \
	VZEROUPPER

// func tileAVX2(dst *float32, stride int, a, b *float32, n, count int)
TEXT ·tileAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ stride+8(FP), AX
	MOVQ a+16(FP), SI
	MOVQ b+24(FP), BX
	MOVQ n+32(FP), DX
	MOVQ count+40(FP), CX
	SETUP

loop:
	VMOVUPS (BX), Y12
	VMOVUPS (BX)(DX*1), Y13
	VMOVUPS (BX)(DX*2), Y14
	ROW((SI), Y15, Y12, Y13, Y14, Y0, Y1, Y2)
	ROW((SI)(DX*1), Y15, Y12, Y13, Y14, Y3, Y4, Y5)
	ROW((R8), Y15, Y12, Y13, Y14, Y6, Y7, Y8)
	ROW((R8)(DX*1), Y15, Y12, Y13, Y14, Y9, Y10, Y11)
	ADDQ    $32, SI
	ADDQ    $32, R8
	ADDQ    $32, BX
	SUBQ    $8, CX
	JGT     loop
	FINISH
	RET

// func tileAVX512(dst *float32, stride int, a, b *float32, n, count int)
TEXT ·tileAVX512(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ stride+8(FP), AX
	MOVQ a+16(FP), SI
	MOVQ b+24(FP), BX
	MOVQ n+32(FP), DX
	MOVQ count+40(FP), CX
	SETUP

loop:
	VMOVUPS (BX), Z12
	VMOVUPS (BX)(DX*1), Z13
	VMOVUPS (BX)(DX*2), Z14
	ROW((SI), Z15, Z12, Z13, Z14, Z0, Z1, Z2)
	ROW((SI)(DX*1), Z15, Z12, Z13, Z14, Z3, Z4, Z5)
	ROW((R8), Z15, Z12, Z13, Z14, Z6, Z7, Z8)
	ROW((R8)(DX*1), Z15, Z12, Z13, Z14, Z9, Z10, Z11)
	ADDQ    $64, SI
	ADDQ    $64, R8
	ADDQ    $64, BX
	SUBQ    $16, CX
	JGT     loop
	HALVE(Z0, Y0)
	HALVE(Z1, Y1)
	HALVE(Z2, Y2)
	HALVE(Z3, Y3)
	HALVE(Z4, Y4)
	HALVE(Z5, Y5)
	HALVE(Z6, Y6)
	HALVE(Z7, Y7)
	HALVE(Z8, Y8)
	HALVE(Z9, Y9)
	HALVE(Z10, Y10)
	HALVE(Z11, Y11)
	FINISH
	RET
