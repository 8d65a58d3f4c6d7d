! The loops of library/range/fortran.

! Fortran cannot include NVTX's header, so it calls the toolkit's library.
subroutine fortran_bare_ranges(pairs) bind(c)
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    subroutine push(name) bind(c, name='nvtxRangePushA')
      import
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine pop() bind(c, name='nvtxRangePop')
    end subroutine
  end interface
  integer(c_int), value :: pairs
  integer :: pair
  do pair = 1, pairs
    call push('rhs'//c_null_char)
    call pop()
  end do
end subroutine

subroutine fortran_ranges_by_name(pairs) bind(c)
  use, intrinsic :: iso_c_binding
  use vramledger
  implicit none
  integer(c_int), value :: pairs
  character(32), parameter :: name = 'rhs'
  integer :: pair
  do pair = 1, pairs
    call vramledger_range_begin(name)
    call vramledger_range_end()
  end do
end subroutine

subroutine fortran_ranges_by_id(pairs) bind(c)
  use, intrinsic :: iso_c_binding
  use vramledger
  implicit none
  integer(c_int), value :: pairs
  integer :: pair
  do pair = 1, pairs
    call vramledger_region_begin(7)
    call vramledger_region_end(7)
  end do
end subroutine
