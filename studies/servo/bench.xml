<!-- A servo that swings a weight on a light rod. The weight and its distance are in the logs. -->
<mujoco model="servo">
  <option timestep="0.004" integrator="implicitfast"/>
  <worldbody>
    <body name="arm">
      <joint name="output" axis="0 1 0" armature="0.002"/>
      <inertial pos="0 0 -0.1" mass="0.49" diaginertia="1e-4 1e-4 1e-4"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.1" size="0.004" contype="0" conaffinity="0"/>
      <geom type="sphere" pos="0 0 -0.1" size="0.022" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
</mujoco>
