<!-- A model car on a level floor: 1.58 kg, a wheelbase of 0.1735 m, and one tyre for each axle.
     The inertia and the drive's 20 N at full throttle are rough guesses. -->
<mujoco model="car">
  <option timestep="0.005"/>
  <worldbody>
    <body name="chassis" pos="0 0 0.05">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <joint name="yaw" axis="0 0 1"/>
      <geom type="box" size="0.14 0.07 0.03" mass="1.58" contype="0" conaffinity="0"/>
      <site name="front" pos="0.08675 0 0"/>
      <site name="rear" pos="-0.08675 0 0"/>
    </body>
  </worldbody>
  <actuator>
    <general name="throttle" site="rear" gear="1 0 0 0 0 0" gainprm="20"/>
    <!-- It exerts nothing: its ctrl is the angle of the front tyre. -->
    <general name="steering" site="front" gear="0 0 0 0 0 0"/>
  </actuator>
</mujoco>
