#map = affine_map<(d0, d1) -> (d1)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<5x37xf32>) -> tensor<5x6xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_6_37_torch.float32> : tensor<6x37xf32>
    %0 = tensor.empty() : tensor<37x6xf32>
    %transposed = linalg.transpose ins(%cst_2 : tensor<6x37xf32>) outs(%0 : tensor<37x6xf32>) permutation = [1, 0] 
    %1 = tensor.empty() : tensor<5x6xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %3 = linalg.matmul ins(%arg0, %transposed : tensor<5x37xf32>, tensor<37x6xf32>) outs(%2 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_1 : tensor<6xf32>) outs(%1 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x6xf32>
    %5 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%3, %4 : tensor<5x6xf32>, tensor<5x6xf32>) outs(%1 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %17 = arith.addf %in, %in_3 : f32
      linalg.yield %17 : f32
    } -> tensor<5x6xf32>
    %6 = tensor.empty() : tensor<5xi64>
    %7 = linalg.fill ins(%c0_i64 : i64) outs(%6 : tensor<5xi64>) -> tensor<5xi64>
    %8 = tensor.empty() : tensor<5xf32>
    %9 = linalg.fill ins(%cst_0 : f32) outs(%8 : tensor<5xf32>) -> tensor<5xf32>
    %10:2 = linalg.generic {indexing_maps = [#map1, #map2, #map2], iterator_types = ["parallel", "reduction"]} ins(%5 : tensor<5x6xf32>) outs(%9, %7 : tensor<5xf32>, tensor<5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_3: i64):
      %17 = linalg.index 1 : index
      %18 = arith.index_cast %17 : index to i64
      %19 = arith.maximumf %in, %out : f32
      %20 = arith.cmpf ogt, %in, %out : f32
      %21 = arith.select %20, %18, %out_3 : i64
      linalg.yield %19, %21 : f32, i64
    } -> (tensor<5xf32>, tensor<5xi64>)
    %expanded = tensor.expand_shape %10#0 [[0, 1]] output_shape [5, 1] : tensor<5xf32> into tensor<5x1xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map3, #map1], iterator_types = ["parallel", "parallel"]} ins(%5, %expanded : tensor<5x6xf32>, tensor<5x1xf32>) outs(%1 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %17 = arith.subf %in, %in_3 : f32
      linalg.yield %17 : f32
    } -> tensor<5x6xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%11 : tensor<5x6xf32>) outs(%1 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %17 = math.exp %in : f32
      linalg.yield %17 : f32
    } -> tensor<5x6xf32>
    %13 = tensor.empty() : tensor<5x1xf32>
    %14 = linalg.fill ins(%cst : f32) outs(%13 : tensor<5x1xf32>) -> tensor<5x1xf32>
    %15 = linalg.generic {indexing_maps = [#map1, #map3], iterator_types = ["parallel", "reduction"]} ins(%12 : tensor<5x6xf32>) outs(%14 : tensor<5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %17 = arith.addf %in, %out : f32
      linalg.yield %17 : f32
    } -> tensor<5x1xf32>
    %16 = linalg.generic {indexing_maps = [#map1, #map3, #map1], iterator_types = ["parallel", "parallel"]} ins(%12, %15 : tensor<5x6xf32>, tensor<5x1xf32>) outs(%1 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %17 = arith.divf %in, %in_3 : f32
      linalg.yield %17 : f32
    } -> tensor<5x6xf32>
    return %16 : tensor<5x6xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32: "0x040000003AD41CBDA54B653BE77B1ABE3C28D7BA51BF87BCB4F971BC",
      torch_tensor_6_37_torch.float32: "0x040000003BEB093C03939FBB089ACA3C7BFE003EEBA1233E73C0C7BDD7F327BC07E786BD6E271BBEB2FEF4BD6C001E3E724FC43D5ADAB43DD91CBB3D08BF05BE706F8D3C45AE1C3EC6E6BBBD24C2153E5EFD303D1EE0EC3DC43B90BD3B389B3D423C15BEA8062BBC299B603D41F1493D41DF0C3ECB6C253E1427193EEA0CE23D9EB6EC3D8BC5ADBCADA402BEEDF979BD663197BC39F1B5BD0D1BAC3DC65F6C3D3F4DD93C66A9223DF6E1133EF543753DC3A013BE6A65F4BD4765943DF188B73C5233A43D0A2128BE2B5C1BBE7777CE3D9B5CD73D9D4D18BEBE9A7F3D6C7303BE2FFAFE3DB64C533DF774263E83FC25BEB10F22BEDEA2E33DCF75153E5D48CE3D4AD7DF3DB3CA0DBE3FB3F33D29F11EBE0F6F163D078BDCBD3CBB85BDF677EE3C226184BD7616D5BCA38F1FBE43BA1EBEC26B823D64838EBD92D6CCBD00DA84BD1AA209BE1E9306BE2877C93D9E1EAB3D8764B33C70EBB7BD9908603D6703F23B609FF0BD76E7103DFD48193EB49525BE886627BE998DAC3CD088FD3D33DFCCBD4D3C143D00B0EC3D109D4F3DEEB9113D34F6273E0158DB3DF25CBDBD5FD1683C5301AC3DF476143ED57D27BEA751B63DCE8043BDB8D824BEF478153D544CB7BD10DABE3C2998DABD4B5EFDBD1E8C64BC7E3462BDE7EAC43DC83A683C1D67033EDB62FC3C4C8858BD040DE43DEB2F133C66C6FC3CDC9258BDDAA91A3AF97801BDC9FE64BCD74903BEB78484BAC2BB0BBE49DD10BD7D20C33DEC1DEABD26F2E2BD536C24BD8D9838BD2CFDE33C2695DF3CE0BBAA3D47F0E7BD9B153EBCAA4EBC3DFE9C113EC67A44BCACD0C2BD3192413DA0BCBF3DB458D2BDE460C3BDE5D0943D3FB93CBC4F001FBE4221C2BDDB89883DBF6464BD8264E83D4515053E9CE9C33C24FD54BCA0BF55BD223308BC4923F53C159700BE3AEF20BD77070CBE04A5CE3D756AD6BD46CA193E7F952DBD80E1C0BD6AC3A13DF2C5C83C7424E93DBA8E8C3D472C22BEE0F3D43DE69CFDBC8ECE94BDD4D0D53DBD8EF53D94F613BE748E73BCE33E0A3E2F65823D3CD30D3E0EC466BD64BBB9BDD8C2103EF9568C3D9B9B213E47A28CBD4A2DD8BD73DB9DBC86821EBE49F9833D8656F83D2AA6213D9B1185BCBFEEA63DC0B6D5BD91AE243E706427BECE4321BED21E1FBDE682093E56D8863CD44D813DA1CBF6BD4B92753DC07D96BCF4F3863DC0C8ED3D235A923D171F65BC07EB25BC2D2AD3BDF48F73BD1DCBDA3DDD0287BDEA18D13D0C8285BD"
    }
  }
#-}
