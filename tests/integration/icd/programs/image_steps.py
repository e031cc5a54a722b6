"""The steps that make and use images."""

import ctypes
import struct

from buffer_steps import BufferSteps
from calls import Memory
from opencl import (
    COPY_HOST,
    IMAGE_1D,
    IMAGE_2D,
    IMAGE_2D_ARRAY,
    IMAGE_3D,
    READ_ONLY,
    RGBA,
    UINT_8,
    UINT_16,
    UNORM_8,
    USE_HOST,
)

PIXEL_SIZES = {UNORM_8: 4, UINT_8: 4, UINT_16: 8}


class ImageSteps(BufferSteps):
    def step_create_image(self):
        kind = self.random.choice([IMAGE_2D, IMAGE_2D, IMAGE_3D, IMAGE_2D_ARRAY, IMAGE_1D])
        channel = self.random.choice(list(PIXEL_SIZES))
        rank = {IMAGE_1D: 1, IMAGE_2D: 2}.get(kind, 3)
        extent = [self.random.randint(2, 5) if axis < rank else 1 for axis in range(3)]
        row = (extent[0] + self.random.randint(0, 2)) * PIXEL_SIZES[channel]
        slice_pitch = row * (extent[1] + self.random.randint(0, 1)) if rank == 3 else 0
        host = self.data(2048)
        flags = self.random.choice([USE_HOST, COPY_HOST]) | self.random.choice([1, READ_ONLY])
        description = [kind, *extent, extent[2], row, slice_pitch, 0, 0]
        handle = self.make(
            "clCreateImage",
            {
                "context": self.context,
                "flags": flags,
                "format": struct.pack("II", RGBA, channel),
                "description": description,
                "host": host,
            },
            [
                {"format": None},
                {"description": None},
                {"host": None},
            ],
        )
        if handle:
            image = Memory(handle, 0, host if flags & USE_HOST else None)
            image.kind, image.channel, image.extent = kind, channel, extent
            image.pixel = PIXEL_SIZES[channel]
            self.images.append(image)

    def pick_pixels(self, image):
        region = [self.random.randint(1, length) for length in image.extent]
        origin = [self.random.randint(0, n - r) for n, r in zip(image.extent, region, strict=True)]
        faults = [{"origin": [image.extent[0], 0, 0]}, {"region": None}]
        return {"origin": origin, "region": region}, faults

    def step_transfer_pixels(self):
        image = self.random.choice(self.images)
        where, faults = self.pick_pixels(image)
        row = (where["region"][0] + self.random.randint(0, 2)) * image.pixel
        slice_pitch = row * (where["region"][1] + 1) if image.extent[2] > 1 else 0
        pitches = self.random.choice([{"row": 0, "slice": 0}, {"row": row, "slice": slice_pitch}])
        data = self.data(2048)
        head = {"image": image.handle, "blocking": self.random.random() < 0.3}
        self.enqueue(
            self.random.choice(["clEnqueueReadImage", "clEnqueueWriteImage"]),
            {**head, **where, **pitches, "data": data},
            [*faults, {"image": self.buffers[0].handle}],
            data,
        )

    def step_fill_image(self):
        image = self.random.choice(self.images)
        where, faults = self.pick_pixels(image)
        color = [self.random.randrange(256) for _ in range(4)]
        packed = struct.pack("4I", *color)
        if image.channel == UNORM_8:
            packed = struct.pack("4f", *(part / 255 for part in color))
        arguments = {"image": image.handle, "color": packed, **where}
        self.enqueue("clEnqueueFillImage", arguments, [*faults, {"color": None}])

    def step_copy_pixels(self):
        image, buffer = self.random.choice(self.images), self.pick_whole_buffer()
        where, _ = self.pick_pixels(image)
        faults = [{"region": None}]
        offset = {"offset": self.random.randrange(3) * image.pixel}
        if self.random.random() < 0.5:
            arguments = {"image": image.handle, "buffer": buffer.handle, **where, **offset}
            self.enqueue("clEnqueueCopyImageToBuffer", arguments, faults)
        else:
            arguments = {"buffer": buffer.handle, "image": image.handle, **offset, **where}
            self.enqueue("clEnqueueCopyBufferToImage", arguments, faults)

    def step_copy_image(self):
        source, target = self.random.choice(self.images), self.random.choice(self.images)
        if source is not target and source.channel == target.channel:
            region = list(map(min, source.extent, target.extent))
            origin = [n - r for n, r in zip(source.extent, region, strict=True)]
            self.enqueue(
                "clEnqueueCopyImage",
                {
                    "source": source.handle,
                    "target": target.handle,
                    "origin": origin,
                    "to": [0, 0, 0],
                    "region": region,
                },
                [{"to": None}],
            )

    def step_map_image(self):
        image, how = self.random.choice(self.images), self.pick_map()
        where, faults = self.pick_pixels(image)
        row, slice_pitch = ctypes.c_size_t(), ctypes.c_size_t()
        pitches = {"row": ctypes.byref(row), "slice": ctypes.byref(slice_pitch)}
        arguments = {"image": image.handle, **how, **where, **pitches}
        pointer = self.enqueue("clEnqueueMapImage", arguments, [*faults, {"row": None}], maps=True)
        if pointer:
            width, height, depth = where["region"]
            rows = [
                (y * row.value + z * slice_pitch.value, width * image.pixel)
                for z in range(depth)
                for y in range(height)
            ]
            self.use_mapping(image, pointer, how["flags"], rows)
