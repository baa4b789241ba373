<mujoco model="pole">
  <option timestep="0.005"/>
  <asset><mesh name="tip" file="tip.obj"/></asset>
  <worldbody>
    <body name="pole">
      <joint name="hinge" axis="0 1 0"/>
      <inertial pos="0 0 -0.25" mass="0.5" diaginertia="0.01 0.01 0.0001"/>
      <geom type="mesh" mesh="tip" pos="0 0 -0.5"/>
      <site name="head" pos="0 0 -0.5"/>
    </body>
  </worldbody>
</mujoco>
