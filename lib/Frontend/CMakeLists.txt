ptoc_add_library(Frontend ptocIR)
foreach(part convolution functions indexing layers layout microscaling random ranks)
  ptoc_embed(ptocFrontend ${part}Prelude prelude/${part}.pto)
endforeach()
