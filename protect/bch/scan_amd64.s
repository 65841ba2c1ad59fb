//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The number of ones in each nibble.
DATA nibbleOnes<>+0(SB)/8, $0x0302020102010100
DATA nibbleOnes<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleOnes<>(SB), RODATA|NOPTR, $16

// BYTES sets out to the scaled count of ones in each byte of in^with.
#define BYTES(in, with, table, out) \
	VPXOR   in, with, out   \
	VPSRLW  $4, out, Y7     \
	VPAND   Y15, out, out   \
	VPAND   Y15, Y7, Y7     \
	VPSHUFB out, table, out \
	VPSHUFB Y7, table, Y7   \
	VPADDB  Y7, out, out

// MISSES sets a bit of mask for each of four entries whose count is over the limit.
#define MISSES(offset, mask) \
	BYTES(offset(SI)(AX*8), Y10, Y12, Y0) \
	BYTES(offset(DI)(AX*8), Y11, Y13, Y1) \
	VPADDB    Y1, Y0, Y0                  \
	VPSADBW   Y9, Y0, Y0                  \
	VPCMPGTQ  Y14, Y0, Y0                 \
	VMOVMSKPD Y0, mask

// func scanAVX2(xs, ys []uint64, q *query) int
TEXT ·scanAVX2(SB), NOSPLIT, $0-64
	MOVQ           xs_base+0(FP), SI
	MOVQ           xs_len+8(FP), CX
	MOVQ           ys_base+24(FP), DI
	MOVQ           q+48(FP), DX
	VPBROADCASTQ   query_x(DX), Y10
	VPBROADCASTQ   query_y(DX), Y11
	VPBROADCASTW   query_scaleX(DX), Y12
	VPBROADCASTW   query_scaleY(DX), Y13
	VPBROADCASTQ   query_limit(DX), Y14
	VBROADCASTI128 nibbleOnes<>(SB), Y0
	VPMULLW        Y0, Y12, Y12
	VPMULLW        Y0, Y13, Y13
	MOVQ           $0x0f, AX
	VMOVQ          AX, X15
	VPBROADCASTB   X15, Y15
	VPXOR          Y9, Y9, Y9
	XORQ           AX, AX

loop:
	MISSES(0, BX)
	MISSES(32, DX)
	SHLL $4, DX
	ORL  DX, BX
	XORL $0xff, BX
	JNZ  found
	ADDQ $8, AX
	CMPQ AX, CX
	JLT  loop
	JMP  done

found:
	BSFL BX, BX
	ADDQ BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+56(FP)
	RET

// HITS sets a bit of mask for each of eight entries whose count is within the limit.
#define HITS(offset, mask) \
	VPXORQ   offset(SI)(AX*8), Z10, Z0 \
	VPXORQ   offset(DI)(AX*8), Z11, Z1 \
	VPOPCNTQ Z0, Z0                    \
	VPOPCNTQ Z1, Z1                    \
	VPMULUDQ Z12, Z0, Z0               \
	VPMULUDQ Z13, Z1, Z1               \
	VPADDQ   Z1, Z0, Z0                \
	VPCMPUQ  $2, Z14, Z0, mask

// func scanAVX512(xs, ys []uint64, q *query) int
TEXT ·scanAVX512(SB), NOSPLIT, $0-64
	MOVQ         xs_base+0(FP), SI
	MOVQ         xs_len+8(FP), CX
	MOVQ         ys_base+24(FP), DI
	MOVQ         q+48(FP), DX
	VPBROADCASTQ query_x(DX), Z10
	VPBROADCASTQ query_y(DX), Z11
	VPBROADCASTQ query_scaleX(DX), Z12
	VPBROADCASTQ query_scaleY(DX), Z13
	VPBROADCASTQ query_limit(DX), Z14
	XORQ         AX, AX

loop:
	HITS(0, K1)
	HITS(64, K2)
	KORTESTW K1, K2
	JNZ      found
	ADDQ     $16, AX
	CMPQ     AX, CX
	JLT      loop
	JMP      done

found:
	KUNPCKBW K1, K2, K1
	KMOVW    K1, BX
	BSFL     BX, BX
	ADDQ     BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+56(FP)
	RET
