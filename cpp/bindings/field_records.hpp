#pragma once

#include "dimtarget/fields.hpp"
#include "records.hpp"

DIMTARGET_RECORD(dimtarget::fields::Additive, rho, hidden_rho, spread, innovation_variance);
