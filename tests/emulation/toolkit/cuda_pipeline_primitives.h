#pragma once

#include <cstddef>

/// A copy spoils its destination at once and fills it only at the wait, so it has both the earliest and the latest
/// effect that it could have on a card.
void __pipeline_memcpy_async(void* to, const void* from, std::size_t bytes);
void __pipeline_commit();
void __pipeline_wait_prior(std::size_t groups);
