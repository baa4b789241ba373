<!-- A 1 kg cart and a 0.1 kg pole, 1 m long. Zero is upright. -->
<mujoco model="cart-pole">
  <option timestep="0.02">
    <flag contact="disable"/>
  </option>
  <worldbody>
    <body name="cart">
      <joint name="cart" type="slide" axis="1 0 0"/>
      <geom type="box" size="0.2 0.1 0.05" mass="1"/>
      <body name="pole">
        <joint name="pole" axis="0 1 0"/>
        <inertial pos="0 0 0.5" mass="0.1" diaginertia="0.00833333 0.00833333 0.00001"/>
        <geom type="capsule" fromto="0 0 0 0 0 1" size="0.015"/>
      </body>
    </body>
  </worldbody>
</mujoco>
