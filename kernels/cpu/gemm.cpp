#include "kernels/cpu/gemm.h"

#include <omp.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "kernels/cpu/gemm_engine.h"
#include "kernels/cpu/gemm_tile.h"
#include "kernels/cpu/targets.h"

namespace pawl::kernels {
namespace {

using Sizes = std::vector<std::int64_t>;

constexpr std::size_t kCacheLimit = 1024;

GemmOperand dense(const Sizes& sizes) {
  GemmOperand operand{sizes, Sizes(sizes.size())};
  std::int64_t stride = 1;
  for (std::size_t i = sizes.size(); i-- > 0; stride *= sizes[i]) operand.strides[i] = stride;
  return operand;
}

GemmOperand transposed(GemmOperand operand) {
  std::iter_swap(operand.sizes.rbegin(), operand.sizes.rbegin() + 1);
  std::iter_swap(operand.strides.rbegin(), operand.strides.rbegin() + 1);
  return operand;
}

// The stride of a dimension of size 1 means nothing.
bool same_elements(const GemmOperand& left, const GemmOperand& right) {
  for (std::size_t i = 0; i < left.sizes.size(); ++i) {
    if (left.sizes[i] != 1 && left.strides[i] != right.strides[i]) return false;
  }
  return true;
}

std::size_t extent(const GemmOperand& operand) {
  return std::inner_product(operand.sizes.begin(), operand.sizes.end(), operand.strides.begin(),
                            std::int64_t{1}, std::plus<>(),
                            [](std::int64_t size, std::int64_t stride) { return (size - 1) * stride; });
}

// oneDNN does read the strides of dimensions of size 1, and picks its kernel by them.
GemmOperand canonical(GemmOperand operand) {
  if (GemmOperand rows = dense(operand.sizes); same_elements(operand, rows)) return rows;
  if (GemmOperand columns = transposed(dense(transposed(operand).sizes)); same_elements(operand, columns)) {
    return columns;
  }
  const std::size_t rank = operand.sizes.size();
  std::int64_t outermost = 1;
  bool has_unit_stride = false;
  for (std::size_t i = 0; i < rank; ++i) {
    if (operand.sizes[i] == 1) continue;
    outermost = std::max(outermost, operand.sizes[i] * operand.strides[i]);
    has_unit_stride |= i + 2 >= rank && operand.strides[i] == 1;
  }
  for (std::size_t i = rank; i-- > 0;) {
    if (operand.sizes[i] != 1) continue;
    operand.strides[i] = has_unit_stride ? outermost : 1;
    has_unit_stride = true;
  }
  return operand;
}

void require(bool condition, const char* problem) {
  if (!condition) throw std::invalid_argument(std::string("gemm: ") + problem);
}

void validate(const GemmProblem& problem) {
  const Sizes& a = problem.a.sizes;
  const Sizes& b = problem.b.sizes;
  require(problem.a.is_supported() && problem.b.is_supported(),
          "an operand must be a matrix with positive sizes and strides, and contiguous rows or columns");
  require(a.size() == b.size(), "A and B must have the same rank; add batch dimensions of size 1");
  require(a.back() == b[b.size() - 2], "A must have as many columns as B has rows");
  for (std::size_t i = 0; i + 2 < a.size(); ++i) {
    require(a[i] == b[i] || a[i] == 1 || b[i] == 1, "batch sizes must be equal or 1");
  }
}

GemmOperand result_of(const GemmProblem& problem) {
  Sizes sizes = problem.a.sizes;
  for (std::size_t i = 0; i + 2 < sizes.size(); ++i) sizes[i] = std::max(sizes[i], problem.b.sizes[i]);
  sizes.back() = problem.b.sizes.back();
  return dense(sizes);
}

// A dense batch times one matrix is a single taller product, which reads B once.
GemmProblem simplified(GemmProblem problem) {
  const Sizes a = problem.a.sizes;
  GemmOperand& b = problem.b;
  const bool one_b = std::all_of(b.sizes.begin(), b.sizes.end() - 2, [](auto size) { return size == 1; });
  if (one_b && same_elements(problem.a, dense(a))) {
    problem.a = dense({static_cast<std::int64_t>(extent(problem.a)) / a.back(), a.back()});
    b.sizes.erase(b.sizes.begin(), b.sizes.end() - 2);
    b.strides.erase(b.strides.begin(), b.strides.end() - 2);
  }
  problem.a = canonical(problem.a);
  b = canonical(b);
  return problem;
}

std::shared_ptr<const GemmEngine> engine_for(const GemmProblem& problem, bool packed) {
  const GemmOperand c = result_of(problem);
  // oneDNN 3.7 reads a single row as if its elements were adjacent, and so gives a wrong product.
  if (problem.a.sizes.end()[-2] == 1 && problem.a.sizes.back() > 1 && problem.a.strides.back() != 1)
    return problem.dtype == DType::fp32 ? blocked_engine(problem, c, packed) : nullptr;
  if (problem.dtype != DType::fp32) return onednn_engine(problem, c, packed);
  const std::int64_t columns = c.sizes.back();
  const std::int64_t padded = (columns + kTileColumns - 1) / kTileColumns * kTileColumns;
  const std::size_t products = extent(c) / columns * padded * problem.a.sizes.back();
  // Below these sizes, most of a call to oneDNN goes on reading its arguments.
  constexpr std::size_t kFewProducts = 1 << 14;
  constexpr std::size_t kFewWeights = 64;
  if (products < kFewProducts && (packed || extent(problem.b) <= kFewWeights)) {
    return blocked_engine(problem, c, packed);
  }
  auto onednn = onednn_engine(problem, c, packed);
  // The blocked engine's tiles are sized for AVX2, and it computes the padding of the last one.
  const bool suits_tiles = simd_target() == "AVX2" && 8 * (padded - columns) <= columns;
  if (packed && suits_tiles && onednn && onednn->repacks()) return blocked_engine(problem, c, true);
  return onednn;
}

std::shared_ptr<const Gemm> create(const GemmProblem& problem, GemmMethod method) {
  if (method.via_fp32 && problem.dtype == DType::fp32) return nullptr;
  GemmProblem computed = simplified(problem);
  if (method.via_fp32) computed.dtype = DType::fp32;
  auto engine = engine_for(computed, method.packed);
  if (computed.dtype == DType::fp32 && !method.packed) {
    require(engine != nullptr, "oneDNN does not accept these strides; copy the operands first");
  } else if (engine == nullptr || !engine->is_optimised()) {
    return nullptr;
  }
  return std::make_shared<Gemm>(problem, method, std::move(engine));
}

void widen(DType dtype, const void* from, float* to, std::size_t count) {
  in_pieces(count, [&](std::size_t first, std::size_t size) {
    to_float(dtype, static_cast<const std::byte*>(from) + first * size_of(dtype), to + first, size);
  });
}

}  // namespace

bool GemmOperand::is_supported() const {
  const std::size_t rank = sizes.size();
  if (rank < 2 || strides.size() != rank) return false;
  bool contiguous = false;
  for (std::size_t i = 0; i < rank; ++i) {
    if (sizes[i] < 1 || (sizes[i] > 1 && strides[i] < 1)) return false;
    contiguous |= i + 2 >= rank && (sizes[i] == 1 || strides[i] == 1);
  }
  return contiguous;
}

std::shared_ptr<const Gemm> Gemm::find(const GemmProblem& problem, GemmMethod method) {
  // The last is the number of threads, which a primitive is tied to.
  using Key = std::tuple<DType, Sizes, Sizes, Sizes, Sizes, GemmAddend, bool, bool, int>;
  static std::mutex mutex;
  static std::map<Key, std::shared_ptr<const Gemm>, std::less<>> cache;

  const int threads = omp_get_max_threads();
  const auto key = std::tie(problem.dtype, problem.a.sizes, problem.a.strides, problem.b.sizes,
                            problem.b.strides, problem.addend, method.packed, method.via_fp32, threads);
  const std::lock_guard lock(mutex);
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  validate(problem);
  if (cache.size() == kCacheLimit) cache.clear();
  return cache.emplace(key, create(problem, method)).first->second;
}

std::shared_ptr<const Gemm> Gemm::plain(const GemmProblem& problem) {
  auto native = find(problem, {});
  return native ? native : find(problem, {.via_fp32 = true});
}

Gemm::Gemm(const GemmProblem& problem, GemmMethod method, std::shared_ptr<const GemmEngine> engine)
    : dtype_(problem.dtype),
      addend_(problem.addend),
      method_(method),
      engine_(std::move(engine)),
      a_{.count = extent(problem.a)},
      b_{.count = extent(problem.b)},
      row_{.count = addend_ == GemmAddend::row ? static_cast<std::size_t>(problem.b.sizes.back()) : 0},
      c_{.count = extent(result_of(problem))},
      workspace_bytes_(engine_->scratchpad_bytes()) {
  if (!method.via_fp32) return;
  for (Region* region : {&a_, &b_, &row_, &c_}) {
    if (region == &b_ && method.packed) continue;
    region->offset = (workspace_bytes_ + Buffer::kAlignment - 1) / Buffer::kAlignment * Buffer::kAlignment;
    workspace_bytes_ = region->offset + region->count * sizeof(float);
  }
}

PackedWeights Gemm::pack(const void* b) const {
  if (!method_.via_fp32) return {engine_->pack(b), engine_};
  Buffer wide(b_.count * sizeof(float));
  widen(dtype_, b, wide.as<float>(), b_.count);
  return {engine_->pack(wide.data()), engine_};
}

bool Gemm::can_read(const PackedWeights& weights) const {
  return weights.packed_by == engine_ || (weights.packed_by && engine_->packs_like(*weights.packed_by));
}

void Gemm::run(const void* a, const void* b, const void* addend, void* c, std::byte* workspace) const {
  if (method_.via_fp32) return run_via_fp32(a, b, addend, c, workspace);
  engine_->run(a, b, addend, c, workspace);
}

void Gemm::run_via_fp32(const void* a, const void* b, const void* addend, void* c,
                        std::byte* workspace) const {
  const auto at = [&](Region region) { return reinterpret_cast<float*>(workspace + region.offset); };
  widen(dtype_, a, at(a_), a_.count);
  if (!method_.packed) widen(dtype_, b, at(b_), b_.count);
  const Region added = addend_ == GemmAddend::row ? row_ : c_;
  if (addend_ != GemmAddend::none) widen(dtype_, addend, at(added), added.count);
  engine_->run(at(a_), method_.packed ? b : at(b_), at(added), at(c_), workspace);
  in_pieces(c_.count, [&](std::size_t first, std::size_t size) {
    from_float(dtype_, at(c_) + first, static_cast<std::byte*>(c) + first * size_of(dtype_), size);
  });
}

}  // namespace pawl::kernels
