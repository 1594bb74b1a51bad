"""Programs that take training steps on request. See pinn_worker.cpp for the protocol."""
