// The models' activations, as PyTorch defines them. Being constexpr lets device code call them too.
#pragma once

#include <cmath>
#include <numbers>

namespace pawl::kernels {

enum class Activation { relu, sigmoid, leaky_relu, relu6, gelu, silu, hardswish };

// The sigmoid equals its gate. Every other activation but ReLU and ReLU6 is x times its gate.
template <typename Real>
constexpr Real gate(Activation activation, Real x) {
  if (activation == Activation::leaky_relu) return x > 0 ? 1 : Real(0.01);
  if (activation == Activation::gelu) return (1 + std::erf(x * (std::numbers::sqrt2_v<Real> / 2))) / 2;
  if (activation == Activation::hardswish) return x <= -3 ? 0 : x >= 3 ? 1 : x * (Real(1) / 6) + Real(0.5);
  return 1 / (1 + std::exp(-x));
}

template <typename Real>
constexpr Real activate(Activation activation, Real x) {
  if (activation == Activation::relu) return x < 0 ? 0 : x;
  if (activation == Activation::relu6) return x < 0 ? 0 : x > 6 ? 6 : x;
  return gate(activation, x) * (activation == Activation::sigmoid ? 1 : x);
}

// The derivative of activate().
template <typename Real>
constexpr Real slope(Activation activation, Real x) {
  if (activation == Activation::relu) return x <= 0 ? 0 : 1;
  if (activation == Activation::relu6) return x <= 0 || x >= 6 ? 0 : 1;
  const Real open = gate(activation, x);
  if (activation == Activation::sigmoid) return open * (1 - open);
  if (activation == Activation::silu) return open + x * open * (1 - open);
  if (activation == Activation::gelu) {
    return open + x * std::exp(-x * x / 2) * (std::numbers::inv_sqrtpi_v<Real> / std::numbers::sqrt2_v<Real>);
  }
  return activation == Activation::hardswish && x > -3 && x < 3 ? open + x * (Real(1) / 6) : open;
}

}  // namespace pawl::kernels
