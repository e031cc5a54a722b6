SOURCE = """
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }
kernel void spin(global volatile uint *x, ulong rounds) { while (rounds--) x[0] = x[0] * 3 + 1; }
kernel void wild(global int *x) { x[1UL << 40] = 1; }
"""
FOREVER = 2**62
