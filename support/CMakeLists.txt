pinn_room(pinn_support pinn/detail/support)
