#include <algorithm>
#include <stdexcept>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>

namespace pinn::detail {
namespace {

/// A string or a vector of numbers.
template <class List>
List list_from(int root, Communicator& ranks, List list) {
  std::int64_t length = std::ssize(list);
  ranks.broadcast(at::from_blob(&length, {1}, at::kLong), root);
  list.resize(length);
  const std::int64_t bytes = length * sizeof(typename List::value_type);
  ranks.broadcast(at::from_blob(list.data(), {bytes}, at::kByte), root);
  return list;
}

at::Tensor tensor_from(int root, Communicator& ranks, const at::Tensor& values) {
  const bool is_root = ranks.rank() == root;
  std::vector<std::int64_t> form;  // the sizes, then the type
  if (is_root) {
    form = values.sizes().vec();
    form.push_back(static_cast<std::int64_t>(values.scalar_type()));
  }
  form = list_from(root, ranks, form);
  const auto dtype = static_cast<at::ScalarType>(form.back());
  form.pop_back();
  at::Tensor result = is_root ? values.detach().cpu().contiguous() : at::empty(form, dtype);
  ranks.broadcast(result, root);
  return result;
}

std::string line_at(const std::string& text, std::size_t place) {
  const std::size_t start = text.substr(0, place).rfind('\n') + 1;
  return text.substr(start, text.find('\n', start) - start);
}

}  // namespace

std::string from_rank_0(Communicator& ranks, std::string text) {
  return list_from(0, ranks, std::move(text));
}

at::Tensor from_rank_0(Communicator& ranks, const at::Tensor& values) {
  return tensor_from(0, ranks, values);
}

std::vector<at::Tensor> gather(Communicator& ranks, const at::Tensor& mine) {
  std::vector<at::Tensor> all(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) all[rank] = tensor_from(rank, ranks, mine);
  return all;
}

std::vector<std::string> gather_texts(Communicator& ranks, const std::string& mine) {
  std::vector<std::string> all(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) all[rank] = list_from(rank, ranks, mine);
  return all;
}

void require_same(Communicator& ranks, const std::string& settings) {
  const std::string first = from_rank_0(ranks, settings);
  together(ranks, [&] {
    if (settings == first) return;
    const std::size_t place = std::ranges::mismatch(first, settings).in1 - first.begin();
    throw std::invalid_argument(fmt::format("the ranks disagree: rank 0 has {}, but rank {} has {}",
                                            line_at(first, place), ranks.rank(),
                                            line_at(settings, place)));
  });
}

void barrier(Communicator& ranks) {
  float nothing = 0;
  ranks.allreduce(at::from_blob(&nothing, {1}, at::kFloat));
}

}  // namespace pinn::detail
