#pragma once

#include "dimtarget/fields_hidden.hpp"
#include "records.hpp"

DIMTARGET_RECORD(dimtarget::fields::Additive, rho, hidden_rho, spread, innovation_variance);
DIMTARGET_RECORD(dimtarget::fields::Prior, rho, hidden_rho, spread, mean);
