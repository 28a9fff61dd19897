// RUN: softmax-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{'unroll' must be a power of two from 1 to 16, but is 3}}
#schedule = #softmax.schedule<unroll = 3>

// -----

// expected-error @below {{'splits' must be from 1 to 1024, but is 0}}
#schedule = #softmax.schedule<splits = 0>

// -----

// expected-error @below {{'across' must be from -1 to 15, but is 16}}
#schedule = #softmax.schedule<across = 16>

// -----

// expected-error @below {{a group has at most 1024 workers, but 'workers' times 'rows' is 2048}}
#schedule = #softmax.schedule<workers = 512, rows = 4>

// -----

// expected-error @below {{a cluster needs 'rows' = 1 and at least 32 workers}}
#schedule = #softmax.schedule<cluster = 2, workers = 16>

// -----

// expected-error @below {{tiles across rows cannot be peeled}}
#schedule = #softmax.schedule<across = 0, alignment = peeled>

// -----

// expected-error @below {{a split row must be streaming}}
#schedule = #softmax.schedule<splits = 2, residency = scratch>

// -----

// expected-error @below {{a worker holds at most 256 values in registers, but 'block' is 512}}
#schedule = #softmax.schedule<block = 512, residency = registers>

// -----

// expected-error @below {{'simd' lanes need a group of one worker}}
#schedule = #softmax.schedule<width = 8, simd = 8, workers = 2>

// -----

// expected-error @below {{a worker merges at most 64 'splits'}}
#schedule = #softmax.schedule<splits = 65>

// -----

// expected-error @below {{'block' must be a multiple of 4, since its tiles cannot be ragged}}
#schedule = #softmax.schedule<width = 4, block = 6>

// -----

// expected-error @below {{on tensor cores 'block' and 'depth' are multiples of 16, up to 128 and 256}}
#schedule = #softmax.plan<tiles = <order = fragments, depth = 64, block = 24>, memory = <stages = 2>>

// -----

// expected-error @below {{tensor cores need an 'unroll' of 1 or 2, and at least 2 'stages'}}
#schedule = #softmax.plan<tiles = <order = fragments, depth = 64>>

// -----

// expected-error @below {{on tensor cores 'across' is -1, 'width', 'workers', 'rows' and 'bundle' are 1}}
#schedule = #softmax.plan<tiles = <order = fragments, depth = 64, width = 2>, memory = <stages = 2>>
