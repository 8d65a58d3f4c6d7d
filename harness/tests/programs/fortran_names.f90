! Opens ranges whose names are padded, part of a longer text, blank and very long.
program fortran_names
  use vramledger
  implicit none
  character(10000) :: name
  integer :: status

  name = 'padded'
  call vramledger_range_begin(name)
  call vramledger_range_begin(name(1:3))
  call vramledger_range_end()
  call vramledger_range_begin(name(7:))
  call vramledger_range_end()
  call vramledger_range_end()

  call vramledger_range_begin(repeat('x', len(name)))
  call vramledger_range_end(status)
  if (status /= VRAMLEDGER_OK) error stop 'a balanced end was refused'
  call vramledger_range_end(status)
  if (status /= VRAMLEDGER_MISUSE) error stop 'an unbalanced end was taken'
end program
