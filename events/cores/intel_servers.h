/* The generations of Intel's servers, as arguments of ONLY(), for the tables of their uncores. */
#pragma once

#include "events/cores/rows.h"

#define SKYLAKE_SP  MODEL(6, 0x55) /* and Cascade and Cooper Lake */
#define ICE_LAKE_SP MODEL(6, 0x6a), MODEL(6, 0x6c)
#define SPR_AND_EMR MODEL(6, 0x8f), MODEL(6, 0xcf) /* Sapphire and Emerald Rapids */

/* Granite Rapids and Sierra Forest; then Granite Rapids-D, Grand Ridge and Clearwater Forest. */
#define GNR_AND_SRF  MODEL(6, 0xad), MODEL(6, 0xaf)
#define OTHER_XEON_6 MODEL(6, 0xae), MODEL(6, 0xb6), MODEL(6, 0xdd)
#define XEON_6	     GNR_AND_SRF, OTHER_XEON_6

/* The types of box in a discovery table (Linux, spr_uncores and gnr_uncores). */
enum { TYPE_CHA = 0, TYPE_UBOX = 5, TYPE_IMC = 6, TYPE_UPI = 8, TYPE_HBM = 14 };

/* The extended unit mask's place in a select. */
#define UMASK_EXT(mask) ((uint64_t)(mask) << 32)
