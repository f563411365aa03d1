title: Every driver follows its damped trend
