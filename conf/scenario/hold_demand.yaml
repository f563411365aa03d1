title: Demand and every driver stay at their last values
otherwise: hold_demand
