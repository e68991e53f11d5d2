#pragma once

#include <lazuli/core/error.hpp>
#include <lazuli/core/settings.hpp>
#include <lazuli/explain.hpp>
#include <lazuli/files.hpp>
#include <lazuli/lazy/operators.hpp>
#include <lazuli/lazy/parts.hpp>
#include <lazuli/lazy/structure.hpp>
#include <lazuli/lazy/transforms.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/print.hpp>
#include <lazuli/scalar.hpp>
#include <lazuli/vector.hpp>
#include <lazuli/view.hpp>
