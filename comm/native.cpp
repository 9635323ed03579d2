#include "comm/native.hpp"

#include <array>

namespace starling::comm {

Extent::Extent(std::size_t bytes, std::size_t block) {
  if (bytes <= block) {
    count_ = static_cast<int>(bytes);
    return;
  }
  MPI_Datatype block_type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(block), MPI_BYTE, &block_type);
  const std::array lengths{static_cast<int>(bytes / block), static_cast<int>(bytes % block)};
  const std::array<MPI_Aint, 2> offsets{0, static_cast<MPI_Aint>(bytes - bytes % block)};
  const std::array<MPI_Datatype, 2> types{block_type, MPI_BYTE};
  MPI_Type_create_struct(2, lengths.data(), offsets.data(), types.data(), &type_);
  MPI_Type_commit(&type_);
  MPI_Type_free(&block_type);
}

Extent::~Extent() {
  if (type_ != MPI_BYTE) MPI_Type_free(&type_);
}

}  // namespace starling::comm
