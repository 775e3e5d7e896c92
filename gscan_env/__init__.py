from gscan_env.data.loading import load
