# An invented camera, in the form that ROS's camera_calibration writes.
image_width: 320
image_height: 240
camera_name: eye
camera_matrix:
  rows: 3
  cols: 3
  data: [362.0, 0.0, 162.4, 0.0, 361.0, 117.1, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.18, 0.06, 0.001, -0.0005, 0.0]
