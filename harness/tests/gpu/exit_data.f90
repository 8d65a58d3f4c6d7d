! An OpenACC solver that knows nothing of vramledger. Unless its argument is "fixed", it forgets
! an `exit data`. It marks its ranges through the legacy NVTX library, as Fortran codes do.
program exit_data
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    subroutine push(name) bind(c, name='nvtxRangePushA')
      import
      character(kind=c_char) :: name(*)
    end subroutine
    subroutine pop() bind(c, name='nvtxRangePop')
    end subroutine
  end interface
  integer, parameter :: n = 4096, steps = 40
  real(8) :: u(n)
  real(8), allocatable :: history(:, :)
  character(16) :: mode
  integer :: step

  call get_command_argument(1, mode)
  allocate (history(n, steps))
  u = 1
  !$acc enter data copyin(u)
  do step = 1, steps
    call push('step'//c_null_char)
    call relax(history(:, step))
    call pop()
  end do
  !$acc exit data copyout(u)
  print *, sum(u)

contains

  subroutine relax(work)
    real(8) :: work(n)
    integer :: i
    call push('relax'//c_null_char)
    !$acc enter data create(work)
    !$acc parallel loop present(u, work)
    do i = 1, n
      work(i) = u(i)/2
      u(i) = work(i) + 1
    end do
    if (mode == 'fixed') then
      !$acc exit data delete(work)
    end if
    call pop()
  end subroutine

end program
