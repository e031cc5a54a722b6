typedef struct {
    int whole;
    float real;
} pair;

kernel void saxpy(float a, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void echo(char a, uchar b, uint c, long d, float e, double f, int4 g, float3 h, pair i,
                 constant int *maybe, local int *shared, global double *out)
{
    shared[3] = maybe ? *maybe : -1;
    double all[] = {a, b, c, d, e, f, g.x, g.w, h.z, i.whole, i.real, shared[3]};
    for (int k = 0; k < 12; k++)
        out[k] = all[k];
}

kernel void place(global int *out)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    out[y * (get_global_size(0) + get_global_offset(0)) + x] = 100 * get_local_size(0) + 10 * y + x;
}

kernel void say(int number)
{
    printf("got %d\n", number);
}

kernel void mirror(read_only image2d_t in, write_only image2d_t out, sampler_t sampler)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, sampler, (int2)(get_image_width(in) - 1 - at.x, at.y)));
}

kernel void endless(global volatile int *x)
{
    for (;;)
        x[0]++;
}

kernel void shift(global uchar3 *points)
{
    points[get_global_id(0)] += (uchar3)(1, 2, 3);
}

kernel void count(global uchar *x)
{
    x[get_global_id(0)]++;
}
