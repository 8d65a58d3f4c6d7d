! An OpenACC model that counts its state and keeps a memory log.
! `ocean KIB` maps one more array, of that size, and forgets to count it.
program ocean
  use, intrinsic :: iso_c_binding
  use openacc
  use vramledger
  implicit none
  integer, parameter :: cells = 4*1024*1024, advection = 1
  real(8), allocatable, target :: height(:), velocity(:), sponge(:)
  type(vramledger_device) :: gpu
  character(32) :: text
  integer :: forgotten_kib, status, step, i

  forgotten_kib = 0
  call get_command_argument(1, text, status=status)
  if (status == 0) read (text, *) forgotten_kib

  call vramledger_set_logger(write_log)
  call vramledger_region_register(advection, 'advection')
  call vramledger_device_choose(gpu, status=status)
  print '(2a)', 'GPU: ', vramledger_text(gpu%name)
  if (status == VRAMLEDGER_OK .and. acc_get_num_devices(acc_device_nvidia) > 0) then
    call acc_set_device_num(gpu%ordinal, acc_device_nvidia)
  end if
  call vramledger_log_start()

  call vramledger_range_begin('init')
  allocate (height(cells), velocity(cells), sponge(forgotten_kib*128), source=1.0_8)
  call map(height, 'height')
  call map(velocity, 'velocity')
  if (forgotten_kib > 0) call map(sponge, 'sponge')
  call vramledger_count('dynamics', 8*(size(height, kind=c_int64_t) + size(velocity, kind=c_int64_t)))
  call vramledger_range_end()
  call vramledger_log_state()

  do step = 1, 40
    call vramledger_step_begin()
    call vramledger_region_begin(advection)
    !$acc parallel loop present(height, velocity)
    do i = 1, cells
      height(i) = height(i) + velocity(i)/2
    end do
    call vramledger_region_end(advection)
    call vramledger_step_end()
    write (text, '(a, i0)') 'after step ', step
    if (mod(step, 20) == 0) call vramledger_log_sample(text)
  end do

  !$acc exit data copyout(height) delete(velocity)
  !$acc exit data delete(sponge) if (forgotten_kib > 0)
  print '(a, f0.1)', 'mean height ', sum(height)/cells

contains

  subroutine map(array, name)
    real(8), contiguous, target :: array(:)
    character(*), intent(in) :: name
    !$acc enter data copyin(array)
    !$acc host_data use_device(array)
    call vramledger_label(c_loc(array), name)
    !$acc end host_data
  end subroutine

  subroutine write_log(level, message)
    integer, intent(in) :: level
    character(*), intent(in) :: message
    print '(2a)', merge('WARNING ', 'info    ', level == VRAMLEDGER_WARNING), message
  end subroutine

end program
