! Reports one made-up pointer to two pools, of which one has a padded name.
program fortran_pools
  use iso_c_binding
  use vramledger
  implicit none
  interface
    integer(c_int) function set_device(device) bind(c, name='cudaSetDevice')
      import
      integer(c_int), value :: device
    end function
  end interface
  character(32) :: name = 'halo'

  if (set_device(0) /= 0) error stop 'there is no GPU'
  call vramledger_pool_alloc_in(name, 0, c_null_ptr, 100_c_int64_t)
  call vramledger_pool_alloc_in('state', 0, c_null_ptr, 60_c_int64_t)
  call vramledger_pool_free_in('halo', 0, c_null_ptr)
end program
