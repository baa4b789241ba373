<!-- A Crazyflie 2.1 as its maker describes it: 27 g, 92 mm between opposite motors, and about
     0.15 N from each. The inertia and the rotors' torque are rough guesses. -->
<mujoco model="crazyflie">
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <motor ctrlrange="0 1"/>
    <site type="cylinder" size="0.0225 0.001"/>
  </default>
  <worldbody>
    <body name="frame" pos="0 0 1">
      <freejoint/>
      <inertial pos="0 0 0" mass="0.027" diaginertia="1.6e-5 1.6e-5 2.9e-5"/>
      <geom type="box" size="0.015 0.015 0.005" contype="0" conaffinity="0"/>
      <site name="m1" pos="0.0325 -0.0325 0.01"/>
      <site name="m2" pos="-0.0325 -0.0325 0.01"/>
      <site name="m3" pos="-0.0325 0.0325 0.01"/>
      <site name="m4" pos="0.0325 0.0325 0.01"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="m1" site="m1" gear="0 0 0.15 0 0 -0.0009"/>
    <motor name="m2" site="m2" gear="0 0 0.15 0 0 0.0009"/>
    <motor name="m3" site="m3" gear="0 0 0.15 0 0 -0.0009"/>
    <motor name="m4" site="m4" gear="0 0 0.15 0 0 0.0009"/>
  </actuator>
</mujoco>
