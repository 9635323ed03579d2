starling_layer(model
  SOURCES builder.cpp layout.cpp playback.cpp recording.cpp schedule.cpp step_schedule.cpp
  USES starling_comm starling_engine starling_partition starling_tasks)
