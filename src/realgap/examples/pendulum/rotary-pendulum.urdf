<!-- A rotary (Furuta) pendulum as its drawing has it: no friction, no rotor, no delay.
     A motor turns the arm, and the pole swings freely at its end. Zero hangs down. -->
<robot name="rotary_pendulum">
  <mujoco><option timestep="0.005"/></mujoco>

  <link name="stand">
    <visual>
      <origin xyz="0 0 -0.29"/>
      <geometry><cylinder radius="0.02" length="0.56"/></geometry>
    </visual>
  </link>

  <joint name="arm" type="continuous">
    <parent link="stand"/>
    <child link="arm"/>
    <axis xyz="0 0 1"/>
    <limit effort="1.5" velocity="30"/>
  </joint>
  <link name="arm">
    <inertial>
      <origin xyz="0.125 0 0"/>
      <mass value="0.25"/>
      <inertia ixx="0.000018" iyy="0.00131" izz="0.00131" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.125 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.25"/></geometry>
    </visual>
  </link>

  <joint name="pole" type="continuous">
    <origin xyz="0.25 0 0"/>
    <parent link="arm"/>
    <child link="pole"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="pole">
    <inertial>
      <origin xyz="0 0 -0.25"/>
      <mass value="0.12"/>
      <inertia ixx="0.0025" iyy="0.0025" izz="0.000004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.25"/>
      <geometry><cylinder radius="0.008" length="0.5"/></geometry>
    </visual>
  </link>
</robot>
