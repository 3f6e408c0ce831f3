// The shared kernels as a file, for programs that load their code themselves.

#include "kernels.hpp"
