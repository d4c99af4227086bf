"""gamdpy, as PyPI has it: a small Lennard-Jones crystal keeps its energy."""
import gamdpy as gp
import numpy as np

configuration = gp.Configuration(D=3)
configuration.make_lattice(gp.unit_cells.FCC, cells=[4, 4, 4], rho=0.973)
configuration["m"] = 1.0
configuration.randomize_velocities(temperature=0.7, seed=1)
potential = gp.PairPotential(gp.apply_shifted_force_cutoff(gp.LJ_12_6_sigma_epsilon), params=[1, 1, 2.5], max_num_nbs=200)
actions = [gp.ScalarSaver(steps_between_output=4), gp.MomentumReset(16), gp.TrajectorySaver()]
simulation = gp.Simulation(
    configuration, [potential], gp.integrators.NVE(dt=0.005), actions, num_timeblocks=2, steps_per_timeblock=32, storage="memory"
)
simulation.run(verbose=False)
potential_energy, kinetic_energy = gp.ScalarSaver.extract(simulation.output, ["U", "K"], per_particle=True, first_block=0)
assert np.std(potential_energy) > 0.05 and np.std(potential_energy + kinetic_energy) < 0.01
print("ok")
