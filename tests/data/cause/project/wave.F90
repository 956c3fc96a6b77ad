! Fails to build as its macros say, or goes wrong in the way that its argument names.
program wave
#ifdef MODULE
  use mesh
#endif
  implicit none
  character(9) :: fault
  real :: cells(3) = 0
  call get_command_argument(1, fault)
#ifdef NAME
  cells(1) = speed
#endif
  print *, 'max error', 1e-7
  if (fault == 'bounds') cells(len_trim(fault)) = 1
  if (fault == 'file') open (1, file='mesh.dat', status='old')
  if (fault == 'stop') error stop 'the solver diverged'
  if (fault == 'divide') print *, 1 / cells(1)
end program
