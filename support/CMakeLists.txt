pinn_add_component(pinn_support pinn/detail/support)
