// What A5's headers need to be instantiated, so that their static assertions fire. Nothing here can run.
// ptoc_emu.hpp includes this.
#pragma once

#define __VEC_SCOPE__
#define __simt_vf__
#define __simt_callee__
#define __ssbuf__
#define LAUNCH_BOUND(threads)

constexpr int CCE_VL = 256, ELE_CNT_B8 = CCE_VL, ELE_CNT_B16 = CCE_VL / 2, ELE_CNT_B32 = CCE_VL / 4;

#define PTOC_BYTE_TYPE(name)                                                                                 \
  struct name {                                                                                              \
    uint8_t bits;                                                                                            \
  };
PTOC_BYTE_TYPE(float8_e4m3_t)
PTOC_BYTE_TYPE(float8_e5m2_t)
PTOC_BYTE_TYPE(float8_e8m0_t)
PTOC_BYTE_TYPE(hifloat8_t)
PTOC_BYTE_TYPE(float4_e2m1x2_t)
PTOC_BYTE_TYPE(float4_e1m2x2_t)

/// The headers cast one type of register to another.
template <class T>
struct ptoc_register {
  ptoc_register() = default;
  template <class Other>
  explicit ptoc_register(const Other &);
};
using vector_s8 = ptoc_register<int8_t>;
using vector_u8 = ptoc_register<uint8_t>;
using vector_s16 = ptoc_register<int16_t>;
using vector_u16 = ptoc_register<uint16_t>;
using vector_s32 = ptoc_register<int32_t>;
using vector_u32 = ptoc_register<uint32_t>;
using vector_s64 = ptoc_register<int64_t>;
using vector_u64 = ptoc_register<uint64_t>;
using vector_f16 = ptoc_register<half>;
using vector_bf16 = ptoc_register<bfloat16_t>;
using vector_f32 = ptoc_register<float>;
using vector_f8e4m3 = ptoc_register<float8_e4m3_t>;
using vector_f8e5m2 = ptoc_register<float8_e5m2_t>;
using vector_f8e8m0 = ptoc_register<float8_e8m0_t>;
using vector_hif8 = ptoc_register<hifloat8_t>;
using vector_f4e2m1x2 = ptoc_register<float4_e2m1x2_t>;
using vector_f4e1m2x2 = ptoc_register<float4_e1m2x2_t>;
struct vector_bool {};
struct vector_align {};
struct vector_address {};

namespace __cce_simd {
struct RoundRType {};
struct RoundAType {};
struct RoundFType {};
struct RoundCType {};
struct RoundZType {};
struct RoundOType {};
} // namespace __cce_simd

enum class Dist { DIST_NORM, DIST_US };
enum class DistVST {};
/// The modes of the intrinsics. Their values do not matter.
enum ptoc_mode {
  BLK,
  BRC_B16,
  BRC_B32,
  BRC_B8,
  Bin_N0,
  Bin_N1,
  DINTLV_B16,
  DINTLV_B32,
  E2B_B16,
  E2B_B32,
  INC_ORDER,
  LOWER,
  MODE_MERGING,
  MODE_STORED,
  MODE_ZEROING,
  NORM,
  NORM_B16,
  NORM_B32,
  NORM_B8,
  ONEPT_B32,
  PART_EVEN,
  PART_ODD,
  PART_P0,
  PART_P1,
  PAT_ALL,
  PAT_VL8,
  PK,
  PK4_B32,
  PK_B16,
  PK_B32,
  PK_B64,
  POST_UPDATE,
  POS_LOWEST,
  ROUND_A,
  ROUND_F,
  ROUND_R,
  ROUND_Z,
  RS_DISABLE,
  RS_ENABLE,
  UNPK_B16,
  UNPK_B32,
  UNPK_B8,
  US,
  VST_VLD,
  VST_VST
};

/// Stands for whatever an intrinsic gives.
struct ptoc_result {
  template <class T>
  operator T() const;
};
#define PTOC_DECLARED(name)                                                                                  \
  template <class... Argument>                                                                               \
  ptoc_result name(const Argument &...);

PTOC_DECLARED(atomicAdd)
PTOC_DECLARED(chistv2)
PTOC_DECLARED(copy_gm_to_cbuf_align_v2)
PTOC_DECLARED(copy_gm_to_cbuf_multi_dn2nz)
PTOC_DECLARED(copy_gm_to_cbuf_multi_nd2nz)
PTOC_DECLARED(copy_gm_to_ubuf_align_v2)
PTOC_DECLARED(copy_matrix_cc_to_gm)
PTOC_DECLARED(copy_ubuf_to_gm_align_v2)
PTOC_DECLARED(copy_ubuf_to_ubuf)
PTOC_DECLARED(load_cbuf_to_ca)
PTOC_DECLARED(load_cbuf_to_ca_mx)
PTOC_DECLARED(load_cbuf_to_ca_s4)
PTOC_DECLARED(load_cbuf_to_cb)
PTOC_DECLARED(load_cbuf_to_cb_mx)
PTOC_DECLARED(load_cbuf_to_cb_s4)
PTOC_DECLARED(mad)
PTOC_DECLARED(mad_mx)
PTOC_DECLARED(mem_bar)
PTOC_DECLARED(pand)
PTOC_DECLARED(pdintlv_b8)
PTOC_DECLARED(pintlv_b16)
PTOC_DECLARED(plds)
PTOC_DECLARED(plt_b16)
PTOC_DECLARED(plt_b32)
PTOC_DECLARED(plt_b8)
PTOC_DECLARED(pnot)
PTOC_DECLARED(por)
PTOC_DECLARED(psel)
PTOC_DECLARED(pset_b16)
PTOC_DECLARED(pset_b32)
PTOC_DECLARED(pset_b8)
PTOC_DECLARED(psts)
PTOC_DECLARED(punpack)
PTOC_DECLARED(pxor)
PTOC_DECLARED(set_intra_block)
PTOC_DECLARED(set_loop1_stride_outtoub)
PTOC_DECLARED(set_loop1_stride_ubtoout)
PTOC_DECLARED(set_loop2_stride_outtoub)
PTOC_DECLARED(set_loop2_stride_ubtoout)
PTOC_DECLARED(set_loop3_para)
PTOC_DECLARED(set_loop_size_outtol1)
PTOC_DECLARED(set_loop_size_outtoub)
PTOC_DECLARED(set_loop_size_ubtoout)
PTOC_DECLARED(set_mte2_nz_para)
PTOC_DECLARED(set_vector_mask)
PTOC_DECLARED(vabs)
PTOC_DECLARED(vadd)
PTOC_DECLARED(vaddc)
PTOC_DECLARED(vaddcs)
PTOC_DECLARED(vadds)
PTOC_DECLARED(vand)
PTOC_DECLARED(vaxpy)
PTOC_DECLARED(vbr)
PTOC_DECLARED(vcadd)
PTOC_DECLARED(vcgmax)
PTOC_DECLARED(vci)
PTOC_DECLARED(vcmax)
PTOC_DECLARED(vcmin)
PTOC_DECLARED(vcmp_eq)
PTOC_DECLARED(vcmp_ge)
PTOC_DECLARED(vcmp_gt)
PTOC_DECLARED(vcmp_le)
PTOC_DECLARED(vcmp_lt)
PTOC_DECLARED(vcmp_ne)
PTOC_DECLARED(vcmps_eq)
PTOC_DECLARED(vcmps_ge)
PTOC_DECLARED(vcmps_gt)
PTOC_DECLARED(vcmps_le)
PTOC_DECLARED(vcmps_lt)
PTOC_DECLARED(vcmps_ne)
PTOC_DECLARED(vcvt)
PTOC_DECLARED(vdintlv)
PTOC_DECLARED(vdiv)
PTOC_DECLARED(vdup)
PTOC_DECLARED(vexp)
PTOC_DECLARED(vgather2)
PTOC_DECLARED(vgather2_bc)
PTOC_DECLARED(vintlv)
PTOC_DECLARED(vldas)
PTOC_DECLARED(vlds)
PTOC_DECLARED(vldus)
PTOC_DECLARED(vln)
PTOC_DECLARED(vmadd)
PTOC_DECLARED(vmax)
PTOC_DECLARED(vmaxs)
PTOC_DECLARED(vmin)
PTOC_DECLARED(vmins)
PTOC_DECLARED(vmul)
PTOC_DECLARED(vmula)
PTOC_DECLARED(vmull)
PTOC_DECLARED(vmuls)
PTOC_DECLARED(vneg)
PTOC_DECLARED(vnot)
PTOC_DECLARED(vor)
PTOC_DECLARED(vscatter)
PTOC_DECLARED(vsel)
PTOC_DECLARED(vselr)
PTOC_DECLARED(vshl)
PTOC_DECLARED(vshls)
PTOC_DECLARED(vshr)
PTOC_DECLARED(vshrs)
PTOC_DECLARED(vsqrt)
PTOC_DECLARED(vsqz)
PTOC_DECLARED(vstas)
PTOC_DECLARED(vsts)
PTOC_DECLARED(vstur)
PTOC_DECLARED(vstus)
PTOC_DECLARED(vsub)
PTOC_DECLARED(vsubc)
PTOC_DECLARED(vsubcs)
PTOC_DECLARED(vtrc)
PTOC_DECLARED(vxor)
PTOC_DECLARED(wait_intra_block)
