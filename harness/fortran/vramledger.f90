! Fortran bindings for vramledger.h. Names may be padded with blanks, and each `status` is optional.
module vramledger
  use, intrinsic :: iso_c_binding
  implicit none
  private

  integer, parameter, public :: VRAMLEDGER_OK = 0, VRAMLEDGER_UNAVAILABLE = 1
  integer, parameter, public :: VRAMLEDGER_MISUSE = 2, VRAMLEDGER_EXCEEDED = 3
  integer, parameter, public :: VRAMLEDGER_INFO = 0, VRAMLEDGER_WARNING = 1

  type, public, bind(c) :: vramledger_device
    character(kind=c_char) :: name(128), uuid(64)
    integer(c_int64_t) :: memory
    real(c_double) :: gflops
    integer(c_int) :: ordinal, major, minor, clock_khz, multiprocessors, cores
    integer(c_int) :: constant_memory, shared_memory_per_block, registers_per_block
  end type

  public :: vramledger_set_logger, vramledger_logger, vramledger_text
  public :: vramledger_range_begin, vramledger_range_end, vramledger_step_begin, vramledger_step_end
  public :: vramledger_region_register, vramledger_region_begin, vramledger_region_end
  public :: vramledger_profiler_start, vramledger_profiler_stop
  public :: vramledger_count, vramledger_label, vramledger_pool_alloc, vramledger_pool_free
  public :: vramledger_pool_alloc_in, vramledger_pool_free_in
  public :: vramledger_log_start, vramledger_log_state, vramledger_log_sample
  public :: vramledger_device_count, vramledger_device_get, vramledger_device_choose, vramledger_prefer_gpu

  abstract interface
    subroutine vramledger_logger(level, message)
      integer, intent(in) :: level
      character(*), intent(in) :: message
    end subroutine
    integer(c_int) function takes_nothing() bind(c)
      import
    end function
    integer(c_int) function takes_id(id) bind(c)
      import
      integer(c_int), value :: id
    end function
  end interface

  procedure(takes_nothing), bind(c, name='vramledger_range_end') :: c_range_end
  procedure(takes_nothing), bind(c, name='vramledger_step_end') :: c_step_end
  procedure(takes_nothing), bind(c, name='vramledger_profiler_start') :: c_profiler_start
  procedure(takes_nothing), bind(c, name='vramledger_profiler_stop') :: c_profiler_stop
  procedure(takes_nothing), bind(c, name='vramledger_log_start') :: c_log_start
  procedure(takes_nothing), bind(c, name='vramledger_log_state') :: c_log_state
  procedure(takes_id), bind(c, name='vramledger_region_begin') :: c_region_begin
  procedure(takes_id), bind(c, name='vramledger_region_end') :: c_region_end

  interface
    subroutine vramledger_step_begin() bind(c)
    end subroutine
    subroutine vramledger_pool_alloc(pointer, bytes) bind(c)
      import
      type(c_ptr), value :: pointer
      integer(c_int64_t), value :: bytes
    end subroutine
    subroutine vramledger_pool_free(pointer) bind(c)
      import
      type(c_ptr), value :: pointer
    end subroutine
    subroutine c_set_logger(logger, user) bind(c, name='vramledger_set_logger')
      import
      type(c_funptr), value :: logger
      type(c_ptr), value :: user
    end subroutine
    subroutine c_range_begin(name, length) bind(c, name='vramledger_range_begin_padded_')
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
    integer(c_int) function c_region_register(id, name) bind(c, name='vramledger_region_register')
      import
      integer(c_int), value :: id
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_count(term, bytes) bind(c, name='vramledger_count')
      import
      character(kind=c_char), intent(in) :: term(*)
      integer(c_int64_t), value :: bytes
    end function
    subroutine c_label(pointer, name) bind(c, name='vramledger_label')
      import
      type(c_ptr), value :: pointer
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_pool_alloc_in(pool, device, pointer, bytes) bind(c, name='vramledger_pool_alloc_in')
      import
      character(kind=c_char), intent(in) :: pool(*)
      integer(c_int), value :: device
      type(c_ptr), value :: pointer
      integer(c_int64_t), value :: bytes
    end subroutine
    subroutine c_pool_free_in(pool, device, pointer) bind(c, name='vramledger_pool_free_in')
      import
      character(kind=c_char), intent(in) :: pool(*)
      integer(c_int), value :: device
      type(c_ptr), value :: pointer
    end subroutine
    integer(c_int) function c_log_sample(when) bind(c, name='vramledger_log_sample')
      import
      character(kind=c_char), intent(in) :: when(*)
    end function
    integer(c_int) function c_device_count(count) bind(c, name='vramledger_device_count')
      import
      integer(c_int), intent(out) :: count
    end function
    integer(c_int) function c_device_get(index, device) bind(c, name='vramledger_device_get')
      import
      integer(c_int), value :: index
      type(vramledger_device), intent(out) :: device
    end function
    integer(c_int) function c_device_choose(gpus, device) bind(c, name='vramledger_device_choose')
      import
      character(kind=c_char), intent(in) :: gpus(*)
      type(vramledger_device), intent(out) :: device
    end function
    integer(c_int) function c_prefer_gpu(managed, bytes) bind(c, name='vramledger_prefer_gpu')
      import
      type(c_ptr), value :: managed
      integer(c_int64_t), value :: bytes
    end function
  end interface

  procedure(vramledger_logger), pointer :: current_logger => null()

contains

  ! The text in a C string, such as a device's name.
  function vramledger_text(letters) result(text)
    character(kind=c_char), intent(in) :: letters(*)
    character(:), allocatable :: text
    integer :: length
    length = 0
    do while (letters(length + 1) /= c_null_char)
      length = length + 1
    end do
    allocate (character(length) :: text)
    if (length > 0) text = transfer(letters(1:length), text)
  end function

  subroutine pass_on(result, status)
    integer(c_int), intent(in) :: result
    integer, optional, intent(out) :: status
    if (present(status)) status = result
  end subroutine

  ! C never calls this by name, but classic flang refuses an empty binding name.
  subroutine forward_message(level, message, user) bind(c, name='vramledger_fortran_forward_message')
    integer(c_int), value :: level
    character(kind=c_char), intent(in) :: message(*)
    type(c_ptr), value :: user
    if (.not. c_associated(user)) call current_logger(int(level), vramledger_text(message))
  end subroutine

  subroutine vramledger_set_logger(logger)
    procedure(vramledger_logger) :: logger
    current_logger => logger
    call c_set_logger(c_funloc(forward_message), c_null_ptr)
  end subroutine

  subroutine vramledger_range_begin(name)
    character(*), intent(in) :: name
    call c_range_begin(name, len(name, c_size_t))
  end subroutine

  subroutine vramledger_range_end(status)
    integer, optional, intent(out) :: status
    call pass_on(c_range_end(), status)
  end subroutine

  subroutine vramledger_step_end(status)
    integer, optional, intent(out) :: status
    call pass_on(c_step_end(), status)
  end subroutine

  subroutine vramledger_region_register(id, name, status)
    integer, intent(in) :: id
    character(*), intent(in) :: name
    integer, optional, intent(out) :: status
    call pass_on(c_region_register(int(id, c_int), trim(name)//c_null_char), status)
  end subroutine

  subroutine vramledger_region_begin(id, status)
    integer, intent(in) :: id
    integer, optional, intent(out) :: status
    call pass_on(c_region_begin(int(id, c_int)), status)
  end subroutine

  subroutine vramledger_region_end(id, status)
    integer, intent(in) :: id
    integer, optional, intent(out) :: status
    call pass_on(c_region_end(int(id, c_int)), status)
  end subroutine

  subroutine vramledger_profiler_start(status)
    integer, optional, intent(out) :: status
    call pass_on(c_profiler_start(), status)
  end subroutine

  subroutine vramledger_profiler_stop(status)
    integer, optional, intent(out) :: status
    call pass_on(c_profiler_stop(), status)
  end subroutine

  subroutine vramledger_count(term, bytes, status)
    character(*), intent(in) :: term
    integer(c_int64_t), intent(in) :: bytes
    integer, optional, intent(out) :: status
    call pass_on(c_count(trim(term)//c_null_char, bytes), status)
  end subroutine

  subroutine vramledger_label(pointer, name)
    type(c_ptr), intent(in) :: pointer
    character(*), intent(in) :: name
    call c_label(pointer, trim(name)//c_null_char)
  end subroutine

  subroutine vramledger_pool_alloc_in(pool, device, pointer, bytes)
    character(*), intent(in) :: pool
    integer, intent(in) :: device
    type(c_ptr), intent(in) :: pointer
    integer(c_int64_t), intent(in) :: bytes
    call c_pool_alloc_in(trim(pool)//c_null_char, int(device, c_int), pointer, bytes)
  end subroutine

  subroutine vramledger_pool_free_in(pool, device, pointer)
    character(*), intent(in) :: pool
    integer, intent(in) :: device
    type(c_ptr), intent(in) :: pointer
    call c_pool_free_in(trim(pool)//c_null_char, int(device, c_int), pointer)
  end subroutine

  subroutine vramledger_log_start(status)
    integer, optional, intent(out) :: status
    call pass_on(c_log_start(), status)
  end subroutine

  subroutine vramledger_log_state(status)
    integer, optional, intent(out) :: status
    call pass_on(c_log_state(), status)
  end subroutine

  subroutine vramledger_log_sample(when, status)
    character(*), intent(in) :: when
    integer, optional, intent(out) :: status
    call pass_on(c_log_sample(trim(when)//c_null_char), status)
  end subroutine

  subroutine vramledger_device_count(count, status)
    integer, intent(out) :: count
    integer, optional, intent(out) :: status
    integer(c_int) :: found
    call pass_on(c_device_count(found), status)
    count = found
  end subroutine

  ! The fastest card has index 0, as in C.
  subroutine vramledger_device_get(index, device, status)
    integer, intent(in) :: index
    type(vramledger_device), intent(out) :: device
    integer, optional, intent(out) :: status
    call pass_on(c_device_get(int(index, c_int), device), status)
  end subroutine

  subroutine vramledger_device_choose(device, gpus, status)
    type(vramledger_device), intent(out) :: device
    character(*), optional, intent(in) :: gpus
    integer, optional, intent(out) :: status
    if (present(gpus)) then
      call pass_on(c_device_choose(trim(gpus)//c_null_char, device), status)
    else
      call pass_on(c_device_choose(c_null_char, device), status)
    end if
  end subroutine

  subroutine vramledger_prefer_gpu(managed, bytes, status)
    type(c_ptr), intent(in) :: managed
    integer(c_int64_t), intent(in) :: bytes
    integer, optional, intent(out) :: status
    call pass_on(c_prefer_gpu(managed, bytes), status)
  end subroutine

end module
