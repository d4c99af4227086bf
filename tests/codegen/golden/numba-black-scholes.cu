constexpr double INV_SQRT2 = 0.7071067811865475;

__device__ double normal_cdf(double d)
{
    return 0.5 * erfc(-d * INV_SQRT2);
}

// One option per thread.
extern "C" __global__ void price(
    const double* __restrict__ spot, int spot_size,
    const double* __restrict__ strike, int strike_size,
    const double* __restrict__ years, int years_size,
    double rate,
    double sigma,
    double* __restrict__ call, int call_size,
    double* __restrict__ put, int put_size)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= spot_size) {
        return;
    }
    double spread = sigma * sqrt(years[i]);
    double d1 = (log(spot[i] / strike[i]) + (rate + 0.5 * (sigma * sigma)) * years[i]) / spread;
    double d2 = d1 - spread;
    double discounted = strike[i] * exp(-rate * years[i]);
    call[i] = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d2);
    put[i] = discounted * normal_cdf(-d2) - spot[i] * normal_cdf(-d1);
}
