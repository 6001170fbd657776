// The very source that nvcc compiles for the card.
#include <device/on_card.cu>
